// All of optim.
#pragma once

#include <heed/optim/accumulator.h>
#include <heed/optim/adam.h>
#include <heed/optim/clipping.h>
#include <heed/optim/muon.h>
#include <heed/optim/schedule.h>
#include <heed/optim/sgd.h>
