#include "base/status.h"

#include <new>
#include <stdexcept>
#include <system_error>

namespace headrace {

Error CurrentError() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return ResourceExhausted("Out of memory");
  } catch (const std::length_error&) {
    return ResourceExhausted("Out of memory");
  } catch (const std::system_error& error) {
    // As when there is no room for another thread's stack.
    if (error.code() != std::errc::resource_unavailable_try_again) return Internal(error.what());
    return ResourceExhausted("Out of memory or threads: ", error.what());
  } catch (const std::exception& error) {
    return Internal(error.what());
  } catch (...) {
    return {Code::kUnknown, "An exception of unknown type was thrown"};
  }
}

}  // namespace headrace
