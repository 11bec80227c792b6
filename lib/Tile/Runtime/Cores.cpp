//===- Cores.cpp - How many threads to run --------------------------------===//

#include "Cores.h"
#include "Tile/Runtime/Runtime.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sched.h>
#include <thread>

using namespace tile;
using runtime::maxThreads;

/// The limit that one cgroup's folder sets, in version 2's form or 1's.
static std::optional<int> readLimit(const std::string &folder) {
  int64_t quota = 0, period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0)
    return std::nullopt;
  return std::min<int64_t>((quota + period - 1) / period, maxThreads);
}

std::optional<int> runtime::readCgroupLimit(const std::string &root) {
  std::optional<int> tightest;
  std::ifstream groups(root + "/proc/self/cgroup");
  // Each line is `id:controllers:path`; version 2 lists no controllers.
  for (std::string id, controllers, path;
       std::getline(groups, id, ':') &&
       std::getline(groups, controllers, ':') && std::getline(groups, path);) {
    std::string mount = root + "/sys/fs/cgroup";
    if (("," + controllers + ",").find(",cpu,") != std::string::npos)
      mount += "/cpu";
    else if (!controllers.empty())
      continue;
    for (size_t end = path.size(); end != std::string::npos;
         end = path.rfind('/')) {
      path.resize(end);
      if (std::optional<int> limit = readLimit(mount + path))
        tightest = std::min(*limit, tightest.value_or(*limit));
    }
  }
  return tightest;
}

static int countAllowedCores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
    return CPU_COUNT(&allowed);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

std::optional<int> runtime::chooseThreadCount() {
  const char *text = std::getenv("TILE_NUM_THREADS");
  if (!text || !*text)
    return std::min(countAllowedCores(),
                    readCgroupLimit("").value_or(maxThreads));

  int count = 0;
  const char *end = text + std::strlen(text);
  if (std::from_chars(text, end, count).ptr == end && count >= 1 &&
      count <= maxThreads)
    return count;
  TileFail("TILE_NUM_THREADS must be a number from 1 to %d, but is '%s'",
           maxThreads, text);
  return std::nullopt;
}
