"""The dtypes. Each is its own name as a string, and casts when called."""

from tile.tracing.dtypes import DType, vector_type
from tile.unsupported import placeholders

dtype = DType

bool = DType("bool")
int4 = DType("int4")
int8 = DType("int8")
int16 = DType("int16")
int32 = DType("int32")
int64 = DType("int64")
uint4 = DType("uint4")
uint8 = DType("uint8")
uint16 = DType("uint16")
uint32 = DType("uint32")
uint64 = DType("uint64")
float16 = DType("float16")
bfloat16 = DType("bfloat16")
float32 = DType("float32")
float64 = DType("float64")
float8_e4m3fn = DType("float8_e4m3fn")
float8_e5m2 = DType("float8_e5m2")
float8_e8m0fnu = DType("float8_e8m0fnu")
float4_e2m1fn = DType("float4_e2m1fn")

# Other names for the same types.
float8_e4m3 = DType("float8_e4m3")
tfloat32 = DType("tfloat32")
boolean = DType("bool")
short = DType("short")
int = DType("int")
long = DType("long")
uint = DType("uint")
half = DType("half")
float = DType("float")
double = DType("double")

__all__ = ["dtype", *(name for name, value in globals().items() if isinstance(value, DType))]
# TileLang's private list of the names, which its users import.
_all_dtypes = __all__[1:]
__getattr__ = placeholders(__name__, own=vector_type)
