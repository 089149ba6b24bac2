foreach(name ring formats waits numbered)
  framepass_test(contract-${name} SOURCES ${name}.c LIBRARIES framepass-test-support)
endforeach()
framepass_test(contract-copies SOURCES copies.c owned.c LIBRARIES framepass-test-support)
