//===- Coefficients.h - Minimax polynomials ---------------------*- C++ -*-===//
//
// Written by scripts/minimax.py. Each polynomial P starts at its constant
// formula. Errors are relative to the function, and leave out the rounding of
// each step.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_NUMERICS_COEFFICIENTS_H
#define TILE_NUMERICS_COEFFICIENTS_H

namespace mlir::tile::numerics {

/// exp(r) = 1 + r + r^2 P(r) for |r| <= ln(2)/2, within 3.1e-09.
inline constexpr double expPolynomial[] = {
    0.49999994F, 0.16666521F, 0.041668262F, 0.00836867F, 0.0013820912F};

/// expm1(r) = r + r^2 P(r) for |r| <= ln(2)/2, within 1.4e-08.
inline constexpr double expm1Polynomial[] = {
    0.49999997F, 0.16666546F, 0.041667435F, 0.008366259F, 0.0013870646F};

/// 2^f = 1 + f P(f) for |f| <= 1/2, within 3.0e-09.
inline constexpr double exp2Polynomial[] = {0.6931472F,    0.24022648F,
                                            0.0555036F,    0.009618506F,
                                            0.0013390806F, 0.00015326463F};

/// 2^f = 1 + f P(f) for 0 <= f <= 1, within 8.2e-08.
inline constexpr double fastExp2Polynomial[] = {
    0.6931513F, 0.2401646F, 0.055799514F, 0.009017481F, 0.0018669525F};

/// log(1 + f) = f + f^2 P(f) for -0.3 < f < 0.42, within 4.2e-09.
inline constexpr double logPolynomial[] = {
    -0.49999988F, 0.33333325F, -0.2500161F, 0.20002013F, -0.1660843F,
    0.14180596F,  -0.132475F,  0.12914729F, -0.0762317F};

/// log2((1 + s) / (1 - s)) = s P(s^2) for |s| < 0.18, within 4.2e-12.
inline constexpr double wideLog2Polynomial[] = {
    2.8853900817900686, 0.961796673355312, 0.5770835826273931,
    0.41167285596116815, 0.34072756937312854};

/// sin(r) = r + r^3 P(r^2) for |r| <= pi/2, within 6.8e-09.
inline constexpr double sinPolynomial[] = {-0.1666666F, 0.0083330665F,
                                           -0.00019809435F, 2.6051127e-06F};

/// erf(x) = 1 - (1 - (x + x P(x)) / 8)^8 for 0 <= x <= 4, within 7.7e-09.
inline constexpr double erfPolynomial[] = {
    0.12837917F,   0.5570428F,    0.016713295F,   -0.052716415F,
    -0.001489326F, 0.0041011665F, -0.0007105534F, 3.835842e-05F};

} // namespace mlir::tile::numerics

#endif // TILE_NUMERICS_COEFFICIENTS_H
