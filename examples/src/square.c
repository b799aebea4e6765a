#include "square.h"

double square(double value) {
    return value * value;
}
