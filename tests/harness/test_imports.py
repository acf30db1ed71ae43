from graphlib import TopologicalSorter

import grimp


def test_the_harness_has_no_import_cycle_even_counting_imports_inside_functions():
    graph = grimp.build_graph("vendmarket.harness", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "vendmarket.harness.outside.mcp" in imports["vendmarket.harness.outside.command"]
    TopologicalSorter(imports).prepare()
