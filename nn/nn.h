// All of nn.
#pragma once

#include <heed/autograd/ops.h>
#include <heed/nn/generation/decoding.h>
#include <heed/nn/generation/generation_config.h>
#include <heed/nn/models/adapter_files.h>
#include <heed/nn/models/checkpoint.h>
#include <heed/nn/models/quantize.h>
#include <heed/nn/models/sentence_recipe.h>
