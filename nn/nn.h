// All of nn.
#pragma once

#include <heed/autograd/ops.h>
#include <heed/nn/models/checkpoint.h>
#include <heed/nn/models/decoding.h>
#include <heed/nn/models/generation_config.h>
#include <heed/nn/models/modern.h>
#include <heed/nn/models/sentence_recipe.h>
