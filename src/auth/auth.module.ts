import { Module } from '@nestjs/common';
import { KeysController } from './keys.controller.js';
import { KeysService } from './keys.service.js';
import { SessionController } from './session.controller.js';

@Module({
  controllers: [KeysController, SessionController],
  providers: [KeysService],
  exports: [KeysService],
})
export class AuthModule {}
