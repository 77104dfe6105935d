//! What the tabs that draw a [picture](statescope_picture) share.

pub mod camera;
pub mod hover;
pub mod paint;
