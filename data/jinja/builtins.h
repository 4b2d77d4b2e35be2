// The operators, filters, tests and methods. The first argument is the value that one is applied to.
#pragma once

#include <heed/data/jinja/value.h>

#include <functional>

namespace heed::data::jinja {

using Arguments = std::vector<Value>;
// Is told of work that may grow faster than the arguments, before it is done, and may refuse it.
using Spend = std::function<void(int64_t steps)>;

Value apply_operator(std::string_view sign, const Value& left, const Value& right, const Spend& spend);
Value apply_slice(const Arguments& of_start_stop_step);
Value apply_filter(std::string_view name, const Arguments& given, const Spend& spend);
Value apply_method(std::string_view name, const Arguments& given, const Spend& spend);
bool apply_test(std::string_view name, const Arguments& given);

}  // namespace heed::data::jinja
