//! Codecs on queues that Java uses too: which writes fit, and which removals find their value.

mod fitting;
pub mod live;
mod misses;
mod pairs;
mod remembered;
