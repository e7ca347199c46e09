mod cavern;
mod fixtures;
mod layers;
mod recipes;
mod shapes;
