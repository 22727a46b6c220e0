# One libcuda.so.1 for each driver release, with only the symbols that the release has.
file(GLOB standin_sources CONFIGURE_DEPENDS *.c)
foreach(release 10020 11020 13000)
  set(library standin_${release})
  add_library(${library} SHARED ${standin_sources})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${release})
  target_compile_definitions(${library} PUBLIC STANDIN_RELEASE=${release})
  target_include_directories(${library} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${library} PRIVATE jitney_private Threads::Threads)
  # Unlike a RUNPATH, an RPATH comes before LD_LIBRARY_PATH, where a real driver may be.
  target_link_options(${library} INTERFACE LINKER:--disable-new-dtags)
endforeach()
