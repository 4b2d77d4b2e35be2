#include <heed/apps/train/tasks/used_rows.h>
#include <heed/optim/optim.h>

#include "support/check.h"

using namespace heed;

TEST_CASE("training the used rows of a table gives what Adam gives on the whole table") {
  const Tensor start = normal({7, 5}, RandomKey(1));
  const nn::Bert model({.vocabulary = 7, .layers = 1, .heads = 1, .width = 5});
  const Tensor whole = variable(clone(start)), table = model.body().tokens().weight().detach();
  const train::UsedRows used(model, data::Tokenizer::train("ab", {}), {0, 2, 0, 1, 1, 0, 3});
  table.assign(start);  // as a resumed run does
  optim::Adam dense(optim::ParameterGroups{{{{"table", whole}}}}, {.rate = 0.1});
  optim::Adam sparse(optim::ParameterGroups{{{used.parameter()}}}, {.rate = 0.1});

  // Row 6 is in the first batch only, and its momentum must go on moving it.
  for (const std::vector<int32_t>& ids : {std::vector{6, 1, 1}, {3, 4}, {1, 3}}) {
    sum(square(lookup(whole, tensor(ids)))).backward();
    sum(square(used.lookup(tensor(ids)))).backward();
    for (optim::Adam* optimizer : {&dense, &sparse}) {
      optimizer->step();
      optimizer->zero_grad();
    }
    used.store();
    CHECK(test::distance(table, whole) < 1e-7);
  }
  CHECK(test::distance(table, start) > 0.01);
  CHECK_THROWS(used.lookup(tensor(std::vector{2})));
}
