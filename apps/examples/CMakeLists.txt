foreach(name add_outlinks gather_as_completed gather_large h_index hops hubs influence metrics opinions remote_sum widest)
    barge_add_program(example_${name} bin/examples/${name} ${name}.c)
endforeach()
