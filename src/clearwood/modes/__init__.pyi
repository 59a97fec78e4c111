from .tree import ModeTree as ModeTree
