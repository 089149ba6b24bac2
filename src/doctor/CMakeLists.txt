add_library(framepass-doctor STATIC examine.c print.c try_route.c)
target_link_libraries(framepass-doctor PUBLIC framepass-bench)
