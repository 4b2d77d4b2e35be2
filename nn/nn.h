// All of nn.
#pragma once

#include <heed/autograd/ops.h>
#include <heed/nn/models/gpt2.h>
#include <heed/nn/models/gpt2_checkpoint.h>
