"""A copy of a model with no weights and its nodes in running order."""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator, Sequence

import onnx
from onnx import AttributeProto, GraphProto, NodeProto, TensorProto

# Shapes, axes and thresholds are far smaller. Nothing reads the values of a larger tensor.
LARGEST_KEPT = 256
_BULKY = {AttributeProto.TENSOR, AttributeProto.GRAPH, AttributeProto.SPARSE_TENSOR}


def without_weights(model: onnx.ModelProto) -> onnx.ModelProto:
    light = onnx.ModelProto(ir_version=model.ir_version, opset_import=model.opset_import)
    _copy_graph(model.graph, light.graph)
    for function in model.functions:
        copy = light.functions.add()
        for field, value in function.ListFields():
            if field.name != "node":
                copy.MergeFrom(onnx.FunctionProto(**{field.name: value}))
        for node in _running_order(function.node):
            _copy_node(node, copy.node.add())
    return light


def subgraphs(node: NodeProto) -> list[GraphProto]:
    return [attribute.g for attribute in node.attribute if attribute.type == AttributeProto.GRAPH]


def all_nodes(nodes: Sequence[NodeProto]) -> Iterator[NodeProto]:
    for node in nodes:
        yield node
        for graph in subgraphs(node):
            yield from all_nodes(graph.node)


def names_read(node: NodeProto) -> set[str]:
    """Its inputs, and what its subgraphs take from outside."""
    names = set(node.input)
    for graph in subgraphs(node):
        inner = {value.name for value in graph.output}.union(*map(names_read, graph.node))
        own = {value.name for value in graph.input} | {tensor.name for tensor in graph.initializer}
        names |= inner - own.union(*(each.output for each in graph.node))
    return names - {""}


def _copy_graph(graph: GraphProto, copy: GraphProto) -> None:
    copy.name = "skeleton"
    copy.input.extend(graph.input)
    copy.output.extend(graph.output)
    copy.value_info.extend(graph.value_info)
    for tensor in graph.initializer:
        _copy_tensor(tensor, copy.initializer.add())
    for sparse in graph.sparse_initializer:
        _copy_tensor(sparse.values, copy.sparse_initializer.add(dims=sparse.dims).values)
    for node in _running_order(graph.node):
        _copy_node(node, copy.node.add())


def _copy_node(node: NodeProto, copy: NodeProto) -> None:
    if not any(attribute.type in _BULKY for attribute in node.attribute):
        copy.CopyFrom(node)
        return
    copy.MergeFrom(NodeProto(name=node.name, op_type=node.op_type, domain=node.domain))
    copy.input.extend(node.input)
    copy.output.extend(node.output)
    for attribute in node.attribute:
        if attribute.type not in _BULKY or attribute.ref_attr_name:
            copy.attribute.append(attribute)
            continue
        light = copy.attribute.add(name=attribute.name, type=attribute.type)
        if attribute.type == AttributeProto.TENSOR:
            _copy_tensor(attribute.t, light.t)
        elif attribute.type == AttributeProto.GRAPH:
            _copy_graph(attribute.g, light.g)


def _copy_tensor(tensor: TensorProto, copy: TensorProto) -> None:
    if math.prod(tensor.dims) <= LARGEST_KEPT and tensor.data_location != TensorProto.EXTERNAL:
        copy.CopyFrom(tensor)
    else:
        copy.MergeFrom(TensorProto(name=tensor.name, data_type=tensor.data_type, dims=tensor.dims))
        copy.data_location = TensorProto.EXTERNAL


def _running_order(nodes: Sequence[NodeProto]) -> list[NodeProto]:
    """TensorRT's parser sorts nodes too. Those on or after a cycle come last."""
    nodes = list(nodes)
    writer = {name: index for index, node in enumerate(nodes) for name in node.output}
    awaited = [{writer[name] for name in names_read(node) if name in writer} for node in nodes]
    readers: list[list[int]] = [[] for _ in nodes]
    for index, writers in enumerate(awaited):
        for each in writers:
            readers[each].append(index)
    ready = [index for index, writers in enumerate(awaited) if not writers]
    order = []
    while ready:
        order.append(heapq.heappop(ready))
        for reader in readers[order[-1]]:
            awaited[reader].discard(order[-1])
            if not awaited[reader]:
                heapq.heappush(ready, reader)
    return [nodes[index] for index in order + [index for index, writers in enumerate(awaited) if writers]]
