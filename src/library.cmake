# libframepass: libc is all that it links.
add_library(framepass-objects OBJECT core/status.c)
target_include_directories(framepass-objects PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(framepass-objects PUBLIC framepass-driver)

add_library(framepass SHARED $<TARGET_OBJECTS:framepass-objects> $<TARGET_OBJECTS:framepass-driver>)
add_library(framepass::framepass ALIAS framepass)
target_include_directories(framepass PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(framepass PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# Its thread-exit and fork handlers must outlive a dlclose.
target_link_options(framepass PRIVATE LINKER:-z,nodelete)
set_target_properties(framepass PROPERTIES VERSION ${PROJECT_VERSION}
                                           SOVERSION ${PROJECT_VERSION_MAJOR})
