"""Saving and loading: npz and HDF5 as Chainer writes them, and safetensors.

A save that fails leaves the earlier file whole, and a load that fails leaves a link as it was.
"""

from catena.serializers import hdf5, npz, safetensors
from catena.serializers.hdf5 import HDF5Deserializer, HDF5Serializer, load_hdf5, save_hdf5
from catena.serializers.npz import DictionarySerializer, NpzDeserializer, load_npz, save_npz
from catena.serializers.safetensors import (
    load_safetensors,
    read_safetensors,
    save_safetensors,
    write_safetensors,
)
