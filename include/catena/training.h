#pragma once

// catena.h, with what surrounds a model in a training run: data, snapshots and the trainer.
#include "catena/catena.h"
#include "catena/data/dataset.h"
#include "catena/data/iterator.h"
#include "catena/data/serial_iterator.h"
#include "catena/data/table.h"
#include "catena/data/window_iterator.h"
#include "catena/io/snapshot.h"
