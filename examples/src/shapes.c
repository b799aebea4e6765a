#include "shapes.h"

#include "square.h"

double circle_area(double radius) {
    return 3.14159 * square(radius);
}
