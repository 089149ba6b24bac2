/* The four bytes at word `x` of row `y`, in text that C, CUDA, OpenCL C and GLSL all
 * accept. Two keys never give the same word at the same place. */
#ifndef FRAMEPASS_TESTS_SUPPORT_PATTERN_WORD_H
#define FRAMEPASS_TESTS_SUPPORT_PATTERN_WORD_H

#define PATTERN_WORD_FUNCTION                                                                      \
    uint pattern_word(uint key, uint x, uint y) {                                                  \
        uint mixed = key * 0x9E3779B1u + x * 0x85EBCA6Bu + y * 0xC2B2AE35u;                        \
        mixed = (mixed ^ (mixed >> 15)) * 0x2C1B3C6Du;                                             \
        return mixed ^ (mixed >> 13);                                                              \
    }

#define SOURCE_TEXT(...) SOURCE_TEXT_EXPANDED(__VA_ARGS__)
#define SOURCE_TEXT_EXPANDED(...) #__VA_ARGS__

/* A plane's words are pattern_word(key, x, y) & keep | set. */
typedef struct pattern_terms {
    unsigned key, keep, set;
} pattern_terms;

#endif
