//! Back-references: values that a payload names again by their number.

use super::{Node, Tree};
use crate::error::{Result, error};

#[derive(Clone, Copy)]
struct Shared<'a> {
    node: Node<'a>,
    cost: usize,
    height: usize,
}

/// A value that has its number and is still being read.
pub struct Begun {
    index: usize,
    spent: usize,
    deepest: usize,
}

#[derive(Default)]
pub struct BackReferences<'a> {
    values: Vec<Option<Shared<'a>>>,
}

impl<'a> BackReferences<'a> {
    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn begin(&mut self, tree: &mut Tree) -> Result<Begun> {
        self.values.push(None);
        tree.charge(size_of::<Shared>())?;
        Ok(Begun { index: self.values.len() - 1, spent: tree.spent, deepest: tree.measure() })
    }

    pub fn finish(&mut self, begun: Begun, tree: &mut Tree, node: Node<'a>) -> Node<'a> {
        let cost = tree.spent - begun.spent;
        let height = tree.height(begun.deepest);
        self.values[begun.index] = Some(Shared { node, cost, height });
        node
    }

    /// Numbers a value that holds no others.
    pub fn add(&mut self, tree: &mut Tree, node: Node<'a>) -> Result<Node<'a>> {
        let begun = self.begin(tree)?;
        Ok(self.finish(begun, tree, node))
    }

    /// The value with this number. Rust gets a copy of it, which counts against the limits, so that a
    /// small payload cannot expand without bound.
    pub fn get(&self, index: usize, tree: &mut Tree<'a>) -> Result<Node<'a>> {
        match self
            .values
            .get(index)
            .ok_or_else(|| error!("a back-reference points at no earlier value"))?
        {
            Some(shared) => {
                tree.charge(shared.cost)?;
                tree.reach(shared.height)?;
                Ok(shared.node)
            }
            None => Ok(tree.refuse("the value is part of a cycle, which is not supported")),
        }
    }
}
