// Every differentiable operation. Shapes broadcast as in NumPy; mixed dtypes give the wider one.
#pragma once

#include <heed/autograd/create.h>
#include <heed/autograd/ops/activations.h>
#include <heed/autograd/ops/arithmetic.h>
#include <heed/autograd/ops/dropout.h>
#include <heed/autograd/ops/functions.h>
#include <heed/autograd/ops/indexing.h>
#include <heed/autograd/ops/losses.h>
#include <heed/autograd/ops/masking.h>
#include <heed/autograd/ops/matmul.h>
#include <heed/autograd/ops/reductions.h>
#include <heed/autograd/ops/shapes.h>
#include <heed/autograd/ops/softmax.h>
