foreach(name add_outlinks pagerank_program)
    barge_add_program(benchmark_${name} bin/benchmarks/${name} ${name}.c)
endforeach()
