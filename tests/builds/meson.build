project('which', 'c', 'cpp', 'fortran')

foreach language, source : {'c': 'which.c', 'cpp': 'which.cpp', 'fortran': 'which.f90'}
    executable('which-' + language, source, dependencies: dependency('mpi', language: language), install: true)
endforeach
shared_module('plugin', 'which.c', dependencies: dependency('mpi', language: 'c'))
