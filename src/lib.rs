//! CUDA for hosts that reload, unload and exit at any time.
