#pragma once

// training.h, with training across processes and machines.

#include "catena/distributed/batch_normalization.h"
#include "catena/distributed/communicator.h"
#include "catena/distributed/data_parallel.h"
#include "catena/distributed/downpour.h"
#include "catena/distributed/functions.h"
#include "catena/training.h"
