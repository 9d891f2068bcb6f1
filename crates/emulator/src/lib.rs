//! A CUDA device in software, behind the driver's function tables.
