#include <heed/apps/explain/examples.h>
#include <heed/apps/explain/graphviz.h>
#include <heed/autograd/autograd.h>
#include <heed/nn/linear.h>

#include <doctest/doctest.h>

using namespace heed;
using explain::Stepper;

TEST_CASE("at each position going back, a stepper's gradients are those that the engine had there") {
  explain::Trace engine(explain::example_subject("layer"));
  Stepper stepper(explain::example_subject("layer"));
  stepper.go_to(stepper.last_step());
  const auto numbers = [](const Tensor& x) { return x ? x.to_vector() : std::vector<float>(); };
  do {
    stepper.go_to(std::ssize(engine.steps()));
    for (int64_t place = 0; place < std::ssize(engine.values()); ++place)
      REQUIRE(numbers(stepper.gradient(place)) == numbers(engine[place].gradient));
  } while (engine.advance());
  CHECK(stepper.position() == stepper.last_step());
}

TEST_CASE("a stepper moves by names, and stays where there is no such step") {
  Stepper stepper(explain::example_subject("layer"));
  CHECK_FALSE(stepper.back());
  CHECK_THROWS_AS(stepper.current(), Error);
  REQUIRE(stepper.run_to("attention"));
  CHECK(stepper.current().module == "layers.0.attention.output");
  REQUIRE(stepper.over());
  CHECK(stepper.current().module == "layers.0.attention");
  REQUIRE(stepper.run_to("query matmul"));
  CHECK(stepper.current().module == "layers.0.attention.query");

  const int64_t position = stepper.position();
  CHECK_FALSE(stepper.run_to("softmax"));
  CHECK_FALSE(stepper.run_to("attent"));
  CHECK_THROWS_AS(stepper.go_to(stepper.last_step() + 1), Error);
  CHECK(stepper.position() == position);
  CHECK(stepper.find("softmax").size() == 1);

  REQUIRE(stepper.over("layers.0"));
  CHECK(stepper.current().module == "positions");
  stepper.go_to(stepper.last_step());
  CHECK_FALSE(stepper.next());
  CHECK_FALSE(stepper.over());
}

TEST_CASE("any tensor's graph can be drawn, until backward frees it") {
  const nn::Linear layer(nn::Builder() / "say \"a\\b\"", 2, 3);
  const Tensor x = variable(ones({1, 2})), loss = sum(layer(x));
  const std::string dot = explain::to_graphviz(loss, layer.parameters());
  for (const char* part : {R"(label="say \"a\\b\"")", R"("weight\n[3, 2])", R"("variable\n[1, 2])", "\"sum\""})
    CHECK_MESSAGE(dot.find(part) != std::string::npos, part);
  CHECK(dot.find(fmt::format("n{} -> ", id_of(x))) != std::string::npos);

  loss.backward();
  CHECK_THROWS_WITH_AS(explain::to_graphviz(loss), doctest::Contains("freed"), Error);
  CHECK_THROWS_WITH_AS(explain::to_graphviz(ones({2})), doctest::Contains("no graph"), Error);
}
