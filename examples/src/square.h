// The static library.
#pragma once

double square(double value);
