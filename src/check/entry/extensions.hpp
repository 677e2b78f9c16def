// Handlers of the calls that give extension functions' addresses, which lead straight into a driver.
#pragma once

#include "check/api/queries.hpp"

namespace cleat::intercept {

Handler<decltype(clGetExtensionFunctionAddress)> get_extension_address;
Handler<decltype(clGetExtensionFunctionAddressForPlatform)> get_platform_extension_address;

}  // namespace cleat::intercept
