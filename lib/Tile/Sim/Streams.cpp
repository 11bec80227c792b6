//===- Streams.cpp - Streams, their capture, and graphs -------------------===//
//
// Work is done as soon as it is queued, so a stream only has to know its device
// and whether it is being captured.
//
//===----------------------------------------------------------------------===//

#include "Streams.h"

#include <list>
#include <thread>
#include <utility>

using namespace tile::cuda;
using namespace tile::sim;

TILE_CUDA_DRIVER_FUNCTIONS(TILE_SIM_DECLARE)

namespace {

struct Node {
  /// Null once it is unloaded.
  Module module;
  std::function<void()> work;
};
using Nodes = std::vector<Node>;

struct Capture {
  CaptureMode mode;
  std::thread::id thread = std::this_thread::get_id();
  bool isSpoiled = false;
  Nodes nodes{};
};

struct SimulatedStream {
  Device device;
  /// Whether it and the legacy default stream wait for each other.
  bool isBlocking;
  std::optional<Capture> capture{};
};

/// Objects whose addresses are their handles.
template <typename T>
struct Handles : std::list<T> {
  auto find(const void *handle, const char *kind) {
    auto found = std::find_if(this->begin(), this->end(), [&](const T &object) {
      return &object == handle;
    });
    require(found != this->end(), Result::InvalidHandle,
            format("there is no such %s", kind));
    return found;
  }
};

// Never destroyed, like the device.
Handles<SimulatedStream> &streams = *new Handles<SimulatedStream>;
Handles<Nodes> &graphs = *new Handles<Nodes>;

constexpr uintptr_t perThreadStream = 2;
constexpr unsigned nonBlockingFlag = 1;

SimulatedStream &unwrapStream(Stream handle) {
  SimulatedStream &stream = *streams.find(handle, "stream");
  require(stream.device == currentDevice(), Result::InvalidHandle,
          "the stream belongs to another context");
  return stream;
}

/// The capture that work in `handle` would join, or null.
Capture *findCapture(Stream handle) {
  auto number = reinterpret_cast<uintptr_t>(handle);
  if (number > perThreadStream) {
    std::optional<Capture> &capture = unwrapStream(handle).capture;
    return capture ? &*capture : nullptr;
  }
  for (SimulatedStream &other : streams)
    if (number != perThreadStream && other.capture && other.isBlocking &&
        other.device == currentDevice()) {
      other.capture->isSpoiled = true;
      throw Error{Result::CaptureImplicit,
                  "the default stream would wait for one that is captured"};
    }
  return nullptr;
}

} // namespace

void tile::sim::enqueue(Stream stream, Module module,
                        std::function<void()> work) {
  if (Capture *capture = findCapture(stream))
    capture->nodes.push_back({module, std::move(work)});
  else
    work();
}

void tile::sim::forgetInGraphs(Module module) {
  for (Nodes &graph : graphs)
    for (Node &node : graph)
      if (node.module == module)
        node.module = nullptr;
}

void tile::sim::checkCaptures(const char *function, Hazard hazard) {
  auto prohibits = [&](const Capture &capture) {
    if (hazard == Hazard::Synchronizes)
      return true;
    if (thread.captureMode == CaptureMode::Relaxed)
      return false;
    return capture.thread == std::this_thread::get_id()
               ? capture.mode != CaptureMode::Relaxed
               : capture.mode == CaptureMode::Global &&
                     thread.captureMode == CaptureMode::Global;
  };
  bool isAllowed = true;
  for (SimulatedStream &stream : streams)
    if (stream.capture && prohibits(*stream.capture)) {
      stream.capture->isSpoiled = true;
      isAllowed = false;
    }
  require(isAllowed, Result::CaptureUnsupported,
          format("%s is not allowed while a stream is captured", function));
}

//===--- Streams ----------------------------------------------------------===//

Result cuStreamCreate(Stream *stream, unsigned flags) {
  return guarded(Needs::Context, [&] {
    streams.push_back({currentDevice(), !(flags & nonBlockingFlag)});
    *stream = reinterpret_cast<Stream>(&streams.back());
  });
}

Result cuStreamDestroy_v2(Stream stream) {
  return guarded(Needs::Initialization,
                 [&] { streams.erase(streams.find(stream, "stream")); });
}

Result cuStreamSynchronize(Stream stream) {
  return guarded(Needs::Context, [&] {
    if (Capture *capture = findCapture(stream)) {
      capture->isSpoiled = true;
      throw Error{Result::CaptureUnsupported,
                  "cannot wait for a stream that is captured"};
    }
  });
}

//===--- Capture and graphs -----------------------------------------------===//

Result cuThreadExchangeStreamCaptureMode(CaptureMode *mode) {
  std::swap(*mode, thread.captureMode);
  return Result::Success;
}

Result cuStreamBeginCapture_v2(Stream stream, CaptureMode mode) {
  return guarded(Needs::Context, [&] {
    std::optional<Capture> &capture = unwrapStream(stream).capture;
    require(!capture, Result::IllegalState, "the stream is captured already");
    capture = Capture{mode};
  });
}

Result cuStreamEndCapture(Stream stream, Graph *graph) {
  return guarded(Needs::Context, [&] {
    std::optional<Capture> capture =
        std::exchange(unwrapStream(stream).capture, std::nullopt);
    if (!capture)
      throw Error{Result::IllegalState, "the stream is not captured"};
    require(!capture->isSpoiled, Result::CaptureInvalidated,
            "a prohibited call spoiled the capture");
    *graph = reinterpret_cast<Graph>(
        &graphs.emplace_back(std::move(capture->nodes)));
  });
}

Result cuGraphInstantiateWithFlags(GraphExec *instance, Graph graph,
                                   unsigned long long) {
  return guarded(Needs::Context, [&] {
    *instance = reinterpret_cast<GraphExec>(
        &graphs.emplace_back(*graphs.find(graph, "graph")));
  });
}

Result cuGraphLaunch(GraphExec instance, Stream stream) {
  return guarded(Needs::Context, [&] {
    for (const Node &node : *graphs.find(instance, "graph")) {
      require(node.module, Result::InvalidHandle,
              "the graph has a kernel of a module that was unloaded");
      enqueue(stream, node.module, node.work);
    }
  });
}

Result cuGraphDestroy(Graph graph) {
  return guarded(Needs::Initialization,
                 [&] { graphs.erase(graphs.find(graph, "graph")); });
}

Result cuGraphExecDestroy(GraphExec instance) {
  return cuGraphDestroy(reinterpret_cast<Graph>(instance));
}
