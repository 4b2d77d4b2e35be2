// All of autograd.
#pragma once

#include <heed/autograd/backward.h>
#include <heed/autograd/context.h>
#include <heed/autograd/error.h>
#include <heed/autograd/fused.h>
#include <heed/autograd/gradcheck.h>
#include <heed/autograd/hooks.h>
#include <heed/autograd/io/files.h>
#include <heed/autograd/io/safetensors.h>
#include <heed/autograd/ops.h>
#include <heed/autograd/print.h>
#include <heed/autograd/profile.h>
#include <heed/autograd/quantize.h>
#include <heed/autograd/recompute.h>
#include <heed/autograd/record.h>
#include <heed/autograd/runtime.h>
#include <heed/autograd/scopes.h>
