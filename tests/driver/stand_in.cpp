// Stands in for libcuda.so.1, as far as `warpglass doctor` asks. STAND_IN is the driver's CUDA
// version and then each GPU's compute capability, as in "12040 70 90".
#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <sstream>
#include <vector>

namespace {

std::vector<int> numbers() {
    std::istringstream words(std::getenv("STAND_IN"));
    return {std::istream_iterator<int>(words), {}};
}

} // namespace

CUresult cuInit(unsigned /*flags*/) {
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
    *version = numbers().front();
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
    *count = static_cast<int>(numbers().size()) - 1;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
    std::snprintf(name, size, "Stand-in %d", device);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
    const int capability = numbers().at(device + 1);
    *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? capability / 10
                                                                       : capability % 10;
    return CUDA_SUCCESS;
}
