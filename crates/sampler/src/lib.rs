//! Texture and surface access, as the hardware does it.
