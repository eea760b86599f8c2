#include "base/status.h"

#include <new>
#include <stdexcept>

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
  } catch (const std::exception& error) {
    return Internal(error.what());
  } catch (...) {
    return {Code::kUnknown, "An exception of unknown type was thrown"};
  }
}

}  // namespace headrace
