"""The functions and classes that `vendmarket.harness` exports."""
