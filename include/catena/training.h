#pragma once

// catena.h, with what surrounds a model in a training run: data, snapshots and the trainer.
#include "catena/catena.h"
#include "catena/data/dataset.h"
#include "catena/data/image.h"
#include "catena/data/image_datasets.h"
#include "catena/data/iterator.h"
#include "catena/data/serial_iterator.h"
#include "catena/data/table.h"
<<<<<<< HEAD
#include "catena/data/table_encoders.h"
=======
#include "catena/data/text.h"
#include "catena/data/transforms.h"
>>>>>>> 333ec4f (Read images, CIFAR, MNIST and text, and augment images)
#include "catena/data/window_iterator.h"
#include "catena/io/snapshot.h"
#include "catena/training/batch_function.h"
#include "catena/training/extension.h"
#include "catena/training/extensions.h"
#include "catena/training/html_report.h"
#include "catena/training/progress.h"
#include "catena/training/reports.h"
#include "catena/training/snapshots.h"
#include "catena/training/summary.h"
#include "catena/training/trainer.h"
#include "catena/training/trigger.h"
