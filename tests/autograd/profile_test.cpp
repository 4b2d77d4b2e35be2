#include <heed/autograd/kernels/threads.h>

#include "support/check.h"

using namespace heed;
using namespace heed::test;

namespace {

// Of the products in one module and pass.
Profile::Entry products_in(const Profile& profile, std::string_view module, Profile::Pass pass) {
  Profile::Entry sum;
  for (const Profile::Entry& entry : profile.entries()) {
    if (entry.kernel != "matmul" || entry.module != module || entry.pass != pass) continue;
    sum.calls += entry.calls;
    sum.flop += entry.flop;
  }
  return sum;
}

}  // namespace

TEST_CASE("a profile counts products by module and pass, and changes no number") {
  const Tensor a = variable(normal({3, 5})), b = variable(normal({5, 7})), expected = matmul(a, b);
  const Profile profile;
  const Tensor y = [&] {
    const InModule module("head");
    return matmul(a, b);
  }();
  sum(y).backward();
  matmul(a.grad(), b.grad());
  CHECK(distance(y, expected) == 0);
  CHECK(products_in(profile, "head", Profile::Pass::forward).flop == 2 * 3 * 5 * 7);
  CHECK(products_in(profile, "head", Profile::Pass::backward).flop == 2 * 2 * 3 * 5 * 7);
  CHECK(products_in(profile, "", Profile::Pass::update).calls == 1);
}

TEST_CASE("a profile counts the calls of tasks on any thread") {
  const Tensor x = normal({32, 32});
  const Profile profile;
  kernels::parallel_for(200, [&](int64_t) { matmul(x, x); });
  CHECK(products_in(profile, "", Profile::Pass::forward).calls == 200);
}

TEST_CASE("one profile runs at a time, and another may follow it") {
  {
    const Profile first;
    check_error([] { const Profile second; }, {"running"});
  }
  CHECK(Profile().entries().empty());
}
