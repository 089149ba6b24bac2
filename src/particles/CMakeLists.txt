add_library(framepass-particles STATIC galaxies.c plan.c simulation.c worker.c)
target_link_libraries(framepass-particles PUBLIC framepass-kernels m)
framepass_kernels(framepass-particles nbody.c)
