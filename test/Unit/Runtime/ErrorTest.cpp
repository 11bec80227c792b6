//===- ErrorTest.cpp - Tests of TileFail and TileLastError ----------------===//

#include "Tile/Runtime/ABI.h"
#include "Tile/Runtime/Runtime.h"

#include <gtest/gtest.h>
#include <thread>

static int64_t dtype(int code, int bits, int lanes = 1) {
  return code + (bits << 8) + (lanes << 16);
}

TEST(Error, FormatsAsPrintfDoes) {
  EXPECT_EQ(TileFail("%s %d %lld %llu %#x %.1f 100%%", "A", -1, -(1LL << 40),
                     ~0ULL, 255, 2.5),
            -1);
  EXPECT_STREQ(TileLastError(),
               "A -1 -1099511627776 18446744073709551615 0xff 2.5 100%");
}

TEST(Error, NamesDtypesAmongOtherValues) {
  TileFail("{dtype} %lld {dtype} {dtype} {dtype} {dtype} {other}",
           dtype(TileDtypeBFloat, 16), 7LL, dtype(TileDtypeBool, 8),
           dtype(TileDtypeFloat8E4M3FN, 8), dtype(TileDtypeUInt, 8, 4),
           dtype(99, 4));
  EXPECT_STREQ(TileLastError(), "bfloat16 7 bool float8_e4m3fn uint8x4 "
                                "DLPack type 99 of 4 bits {other}");
}

TEST(Error, KeepsLongMessagesAndCanQuoteTheLastOne) {
  std::string text(10000, 'x');
  TileFail("%s", text.c_str());
  TileFail("while launching: %s", TileLastError());
  EXPECT_EQ(TileLastError(), "while launching: " + text);
}

TEST(Error, BelongsToOneThread) {
  TileFail("mine");
  std::thread([] {
    EXPECT_STREQ(TileLastError(), "");
    TileFail("theirs");
  }).join();
  EXPECT_STREQ(TileLastError(), "mine");
}

TEST(Error, IsWholeAtEachLengthNearTheShortLimit) {
  for (int length = TileShortErrorBytes - 3; length < TileShortErrorBytes + 3;
       ++length) {
    std::string text(length - 2, 'x');
    TileFail("%s%d", text.c_str(), 42);
    EXPECT_EQ(TileLastError(), text + "42");
  }
  TileFail("short, and a lone %");
  EXPECT_STREQ(TileLastError(), "short, and a lone %");
}

TEST(Error, IsGivenOnlyToAFailureThatLeftNone) {
  TileFail("%s", std::string(10000, 'x').c_str());
  TileClearError();
  EXPECT_EQ(TileEnsureError(0), 0);
  EXPECT_STREQ(TileLastError(), "");
  EXPECT_EQ(TileEnsureError(-1), -1);
  EXPECT_STREQ(TileLastError(), "there is no memory for a kernel's tiles");
  EXPECT_EQ(TileEnsureError(TileFail("its own")), -1);
  EXPECT_STREQ(TileLastError(), "its own");
}
