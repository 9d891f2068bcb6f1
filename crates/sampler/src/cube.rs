//! From a direction to a face of a cube.

/// The axis that a direction mostly follows (z wins ties, then y), and where it meets the cube from -1 to 1.
fn meet(direction: [f32; 3]) -> (usize, [f32; 3]) {
    let major =
        (1..3).fold(0, |best, axis| if direction[axis].abs() >= direction[best].abs() { axis } else { best });
    let scale = direction[major].abs().recip();
    (major, direction.map(|x| if x == 0.0 { 0.0 } else { x * scale }))
}

/// The face, from 0 to 5, and the normalized coordinates on it.
pub(crate) fn project(direction: [f32; 3]) -> (usize, [f64; 2]) {
    let (major, [x, y, z]) = meet(direction);
    let face = major * 2 + usize::from(direction[major] < 0.0);
    let across = [[-z, -y], [z, -y], [x, z], [x, -z], [x, -y], [-x, -y]][face];
    (face, across.map(|x| f64::from(x) / 2.0 + 0.5))
}

/// How far the normalized coordinates move when `step` is added to `direction`, with the cube unfolded.
pub(crate) fn gradient(direction: [f32; 3], step: [f32; 3]) -> [f32; 3] {
    let (major, from) = meet(direction);
    let (next, to) = meet(std::array::from_fn(|axis| direction[axis] + step[axis]));
    let mut moved: [f32; 3] = std::array::from_fn(|axis| (to[axis] - from[axis]) / 2.0);
    if next != major {
        moved[next] += moved[major].abs() * to[next];
        moved[major] = 0.0;
    }
    moved
}
