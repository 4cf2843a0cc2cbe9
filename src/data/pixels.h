#pragma once

#include "catena/array/arithmetic.h"
#include "core/fail.h"

// How the image readers turn stored pixels into the user's dtype.
namespace catena::data {

inline void require_pixel_dtype(const char* function, Dtype dtype) {
  if (dtype != uint8 && !is_floating(dtype)) {
    fail<DtypeError>(function, "images are floats or uint8, not {}", dtype);
  }
}

/// Bytes become floats from 0 to 1. Other pixels keep their values.
inline Array scaled_pixels(const Array& stored, Dtype dtype) {
  const Array pixels = stored.astype(dtype);
  return stored.dtype() == uint8 && dtype != uint8 ? pixels / 255 : pixels;
}

}  // namespace catena::data
