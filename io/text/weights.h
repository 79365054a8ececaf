/* Weights as people write them, with decimal commas and thousands separators. */
#ifndef BARGE_WEIGHTS_H
#define BARGE_WEIGHTS_H

#include "layout.h"

/* What a number shows of its column. 1,500 and 1.500 could each be read two ways. */
typedef enum mark_sign { SIGN_NONE, SIGN_POINT, SIGN_COMMA, SIGN_TWO_WAY_POINT, SIGN_TWO_WAY_COMMA, SIGNS } mark_sign;

/* False if it is no number. Negative and infinite ones are numbers. */
bool barge_number_parse(barge_text text, decimal_mark mark, double *number, mark_sign *sign);

/* The value of the key 'weight' in a NetworkX dict; null bytes if it has none. */
barge_text barge_dict_weight(barge_text dict);

#endif
