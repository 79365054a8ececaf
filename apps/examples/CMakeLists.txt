foreach(name add_outlinks gather_as_completed gather_large hops influence metrics remote_sum)
    barge_add_program(example_${name} bin/examples/${name} ${name}.c)
endforeach()
