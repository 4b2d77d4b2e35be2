// All of autograd.
#pragma once

#include <heed/autograd/backward.h>
#include <heed/autograd/error.h>
#include <heed/autograd/files.h>
#include <heed/autograd/gradcheck.h>
#include <heed/autograd/hooks.h>
#include <heed/autograd/ops.h>
#include <heed/autograd/print.h>
#include <heed/autograd/profile.h>
#include <heed/autograd/record.h>
#include <heed/autograd/runtime.h>
#include <heed/autograd/safetensors.h>
#include <heed/autograd/scopes.h>
