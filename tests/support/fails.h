#pragma once

#include <heed/autograd/error.h>

#include <doctest/doctest.h>

// Checks that the expression throws heed::Error with `part` in its message.
#define CHECK_FAILS(expression, part) CHECK_THROWS_WITH_AS(expression, doctest::Contains(part), heed::Error)
