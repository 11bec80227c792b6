//===- CallKey.h - Recognises a repeated call of a jit function -*- C++ -*-===//

#ifndef TILE_PYTHON_CALLKEY_H
#define TILE_PYTHON_CALLKEY_H

#include <nanobind/nanobind.h>

namespace tile::python {

/// tile/_core.pyi describes both.
nanobind::object getCallKey(const nanobind::tuple &arguments,
                            const nanobind::dict &keywords,
                            const nanobind::tuple &roles,
                            const nanobind::dict &keywordRoles,
                            const char *variable);

bool isUnchanged(const nanobind::list &watched, nanobind::handle absent);

} // namespace tile::python

#endif // TILE_PYTHON_CALLKEY_H
