// The shared library.
#pragma once

double circle_area(double radius);
